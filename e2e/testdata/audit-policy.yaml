apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- level: Metadata
  users: [dev@example.com]
  verbs: [patch]
  omitStages: [RequestReceived]
# One user's bodies are logged, to show that none gets out.
- level: RequestResponse
  users: [carol]
- level: Metadata
  userGroups: [audited]
