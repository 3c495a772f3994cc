# Each target sets up the tools that it needs, under .tools; see hack/tools.sh.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= fieldwatch:dev
ARCH ?= $(shell go env GOARCH)
BUILDER ?= $(shell command -v buildah || command -v podman || echo docker)
PLATFORMS ?= $(shell go env GOOS)/$(ARCH)
FUZZTIME ?= 1m

# With cgo, a dependency's use of Go plugins keeps the linker from dropping unused code.
export CGO_ENABLED = 0
BUILD = go build -ldflags '-s -w -X main.version=$(VERSION)'
# -trimpath has a build cache of its own, so only what leaves this machine pays for it.
PACK = $(BUILD) -trimpath
# The end-to-end tests run binaries and charts that Go's test cache cannot see.
TEST = go test -count=1 -timeout 30m
TAGS = alerts,browser,controllers,dist,node

.DEFAULT_GOAL := help
.PHONY: help demo playground build image dist unit test test-race test-controllers test-alerts test-page test-dist test-node fuzz bench soak lint generate verify

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: ## Play a story from an edit to its revert, on a real API server
	@go run ./hack/demo

playground: ## Play the story, and leave the cluster up until Ctrl-C
	@go build -o bin/demo ./hack/demo && exec bin/demo -stay

build: ## Build bin/fieldwatch, and link it as a kubectl plugin
	$(BUILD) -o bin/fieldwatch ./cmd/fieldwatch
	ln -sf fieldwatch bin/kubectl-fieldwatch
	ln -sf fieldwatch bin/kubectl_complete-fieldwatch

image: ## Build the container image IMAGE for ARCH, with buildah, podman or docker
	GOOS=linux GOARCH=$(ARCH) $(PACK) -o bin/linux-$(ARCH)/fieldwatch ./cmd/fieldwatch
	$(BUILDER) build --platform linux/$(ARCH) --build-arg TARGETARCH=$(ARCH) --tag $(IMAGE) .

dist: ## Pack the binary, the Helm plugin, manifests and docs into dist/, for each of PLATFORMS; publish nothing
	goreleaser=$$(hack/tools.sh goreleaser) && VERSION='$(VERSION)' PLATFORMS='$(PLATFORMS)' "$$goreleaser" release --snapshot --clean

unit: ## Run the tests that need no cluster, with Go's cache and fewer random cases
	go test -short $$(go list ./... | grep -v /e2e)

test: ## Run the unit tests, and the end-to-end tests on a real API server
	@for tool in cluster helm helm3 helmfile; do hack/tools.sh $$tool >/dev/null || exit; done
	$(TEST) ./...

test-race: ## Run the concurrent packages' tests under the race detector (needs a C compiler)
	CGO_ENABLED=1 $(TEST) -race ./webhook ./certs ./policies/cluster ./internal/records/recordlog

test-controllers: ## Test the kyma preset beside the real kube-controller-manager (needs micromamba)
	$(TEST) -tags controllers -run ControllerManager ./e2e

test-alerts: ## Test the alerts with a real OpenSearch and promtool (needs micromamba)
	promtool=$$(hack/tools.sh promtool) && "$$promtool" test rules manifests/alerts/prometheus/rules_test.yaml
	$(TEST) -tags alerts -run OpenSearch ./e2e

test-page: ## Test the report's page in headless Chromium
	$(TEST) -tags browser -run Browser ./internal/render

test-dist: dist ## Test the archive outside the checkout, as a command and as Helm's plugin
	$(TEST) -tags dist -run Archive ./e2e

test-node: ## Test the chart as pods, on a node in namespaces of its own (needs root, Debian and micromamba)
	hack/node/run.sh -test.v -test.timeout 30m
	$(TEST) -tags alerts,node -run NodesRecords ./e2e

fuzz: ## Fuzz the review handler and each parser, for FUZZTIME
	set -e; for package in webhook policies internal/input/manifest internal/rehearsal/revert internal/records/logs internal/render internal/fields/rawjson internal/rehearsal/owner/helm internal/rehearsal/owner/gardener internal/records/auditlog internal/fields/freetext; do go test -run '^$$' -fuzz . -fuzztime $(FUZZTIME) -fuzzminimizetime 20x ./$$package; done

bench: ## Measure CPU, latency and memory; BENCH="cpu latency" picks a part
	go run ./hack/measure $(or $(BENCH),cpu sizes memory latency policy costly scan report preview remote plan revert audit)

soak: ## Check that nothing is lost under restarts and overload
	go run ./hack/measure soak flood

# The linter's cache holds absolute paths, so two checkouts cannot share one.
lint: ## Run go vet, golangci-lint and actionlint
	actionlint=$$(hack/tools.sh actionlint) && "$$actionlint"
	go vet -tags $(TAGS) ./...
	linter=$$(hack/tools.sh golangci-lint) && GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" "$$linter" run

generate: ## Write the deep copies, the CRDs and manifests/install.yaml
	hack/generate.sh

verify: ## Check that generated files and go.mod are current, and that the Go names in each release's docs are intact
	go mod tidy -diff
	hack/verify-api.sh
	copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && cp -R manifests policies "$$copy" && \
	  hack/generate.sh "$$copy" && diff -ru manifests "$$copy/manifests" && diff -ru policies "$$copy/policies"
