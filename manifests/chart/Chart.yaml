apiVersion: v2
name: fieldwatch
description: An always-allow admission webhook that logs who writes to the objects that a controller manages
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
