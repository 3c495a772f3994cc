// Package node tests the chart as pods, on the cluster that hack/node/run.sh starts.
package node
