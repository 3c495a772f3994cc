// Package e2e tests the built binary against a real etcd and kube-apiserver,
// with real kubectl, client-go and Helm as the writers.
package e2e
