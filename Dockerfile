# `make image` builds the static binary first. Starting from scratch needs no
# base image, and leaves nothing in the image to patch.
FROM scratch
ARG TARGETARCH
COPY --chmod=0555 bin/linux-${TARGETARCH}/fieldwatch /fieldwatch
USER 65532:65532
ENTRYPOINT ["/fieldwatch"]
