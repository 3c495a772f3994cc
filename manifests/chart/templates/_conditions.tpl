{{/* The one match condition of every entry, in CEL. Its cheapest parts come first. */}}
{{- define "fieldwatch.condition" -}}
{{- /* Even a fail-open webhook on leases can cost a cluster its leader elections. */ -}}
{{- $left := list
  "request.resource.group in ['coordination.k8s.io', 'events.k8s.io', 'authentication.k8s.io', 'authorization.k8s.io']"
  "request.resource.group == '' && request.resource.resource in ['events', 'nodes']" }}
{{- /* A collection delete waits for each object's review in turn, so a hung replica would stall a namespace's deletion. */ -}}
{{- $left = concat $left (list
  "request.userInfo.username in ['system:serviceaccount:kube-system:namespace-controller', 'system:serviceaccount:kube-system:generic-garbage-collector']"
  "request.userInfo.username == 'system:kube-controller-manager' && request.operation == 'DELETE'") }}
{{- $left = concat $left (list (include "fieldwatch.isOwnObject" .) (include "fieldwatch.isOwnRevision" .)) }}
{{- /* A write that changes nothing gives no record. Those of other users are still sent, because they show who else writes under an owner's name. */ -}}
{{- with include "fieldwatch.isOwnerUser" . }}
{{- $isProbe := "request.dryRun && has(request.options.fieldManager) && request.options.fieldManager == 'fieldwatch-doctor'" }}
{{- $left = append $left (printf "request.operation == 'UPDATE' && (%s) && !(%s) && object == oldObject" . $isProbe) }}
{{- end -}}
!({{ join "\n  || " $left }})
{{- end -}}

{{/*
CEL for "the object is one of this release's, or was made from one", so that a hung replica never delays its own repair.
It goes by the name too, which no write can change: with the label alone, anyone could hide an object.
*/}}
{{- define "fieldwatch.isOwnObject" -}}
(has(request.namespace) ? request.namespace == {{ toJson .Release.Namespace }} : request.resource.group == 'rbac.authorization.k8s.io') &&
    [oldObject == null ? object : oldObject].all(o,
    o.metadata.name.startsWith({{ include "fieldwatch.name" . | toJson }}) && (o.kind == 'Scale' || has(o.metadata.labels) &&
    'app.kubernetes.io/name' in o.metadata.labels && o.metadata.labels['app.kubernetes.io/name'] == 'fieldwatch'))
{{- end -}}

{{/* CEL for "Helm stores this release in the object". Whoever upgrades fieldwatch must not become a user of Helm's by that. */}}
{{- define "fieldwatch.isOwnRevision" -}}
has(request.namespace) && request.namespace == {{ toJson .Release.Namespace }} && has(request.name) &&
    request.name.startsWith({{ printf "sh.helm.release.v1.%s.v" .Release.Name | toJson }})
{{- end -}}

{{/* CEL for "the user is one of an owner's", or nothing if the values name none. */}}
{{- define "fieldwatch.isOwnerUser" -}}
{{- $policies := concat (list "argocd" "flux" "gardener" "helm" "kudo" "kyma") (keys .Values.policy.custom) }}
{{- $users := list }}
{{- range .Values.policy.ownerUsers }}
{{- /* A user's own name may have a = too. */}}
{{- $parts := splitn "=" 2 . }}
{{- $users = append $users (ternary ($parts._1 | default .) . (has $parts._0 $policies)) }}
{{- end }}
{{- range .Values.policy.custom }}{{ $users = concat $users (dig "owner" "users" list .) }}{{ end }}
{{- $tests := list }}
{{- range uniq $users | sortAlpha }}
{{- if contains "*" . }}
{{- $tests = append $tests (printf "request.userInfo.username.matches(%s)" (regexQuoteMeta . | replace "\\*" ".*" | printf "^%s$" | toJson)) }}
{{- else }}
{{- $tests = append $tests (printf "request.userInfo.username == %s" (toJson .)) }}
{{- end }}
{{- end }}
{{- join " || " $tests }}
{{- end -}}
