# A tag such as v1.2.3 drafts a release with the archives, and pushes the image and the chart.
# Set the repository's variable REGISTRY, such as registry.example.com/team, and its secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+*']

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
    - uses: actions/checkout@v5
      with: {fetch-depth: 0, persist-credentials: false}
    - uses: actions/setup-go@v6
      with: {go-version-file: go.mod}
    - run: make lint verify test test-dist

  archives:
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
    - uses: actions/checkout@v5
      with: {fetch-depth: 0, persist-credentials: false}
    - uses: actions/setup-go@v6
      with: {go-version-file: go.mod}
    - run: '"$(hack/tools.sh goreleaser)" release --clean'
      env:
        GITHUB_TOKEN: ${{ github.token }}

  image-and-chart:
    needs: test
    runs-on: ubuntu-24.04
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - uses: actions/setup-go@v6
      with: {go-version-file: go.mod}
    - name: Log in
      env:
        USER_NAME: ${{ secrets.REGISTRY_USER }}
        PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
      run: |
        host=${REGISTRY:?Set the variable REGISTRY}
        buildah login --username "$USER_NAME" --password-stdin "${host%%/*}" <<<"$PASSWORD"
        "$(hack/tools.sh helm)" registry login --username "$USER_NAME" --password-stdin "${host%%/*}" <<<"$PASSWORD"
    - name: Push the image
      run: |
        version=${GITHUB_REF_NAME#v}
        buildah manifest create all
        for arch in amd64 arm64; do
          make image BUILDER=buildah VERSION="$version" ARCH="$arch" IMAGE="fieldwatch:$arch"
          buildah manifest add all "containers-storage:localhost/fieldwatch:$arch"
        done
        buildah manifest push --all all "docker://$REGISTRY/fieldwatch:$version"
    - name: Push the chart, which names that image
      run: |
        version=${GITHUB_REF_NAME#v}
        helm=$(hack/tools.sh helm)
        sed -i "s#^  repository: fieldwatch\$#  repository: $REGISTRY/fieldwatch#" manifests/chart/values.yaml
        "$helm" package manifests/chart --version "$version" --app-version "$version"
        "$helm" push "fieldwatch-$version.tgz" "oci://$REGISTRY/charts"
