# The command line and the service. docs/docker.md says what the sandbox needs of the container.
# The release decides which Python scenarios run on: 3.11 in bookworm, and 3.13 in trixie.
ARG DEBIAN=bookworm
FROM debian:${DEBIAN}-slim AS base
# Debian keeps only the newest version of a package, so a pin would break the build at each security update.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates git libfaketime python3 python3-venv tini \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
WORKDIR /src
COPY requirements/service.txt requirements/
RUN python3 -m venv /opt/gatekeeper \
    && /opt/gatekeeper/bin/pip install --no-cache-dir --require-hashes -r requirements/service.txt
COPY pyproject.toml README.md ./
COPY prompts prompts
COPY gatekeeper gatekeeper
RUN /opt/gatekeeper/bin/pip install --no-cache-dir --no-deps .

FROM base
COPY --from=build /opt/gatekeeper /opt/gatekeeper
# Scenarios get a Python of their own, with none of Gatekeeper's libraries in it.
RUN python3 -m venv /opt/python \
    && ln -s /opt/gatekeeper/bin/gatekeeper /usr/local/bin/gatekeeper \
    && useradd --uid 10001 --create-home gatekeeper \
    && install -d -o gatekeeper -g gatekeeper -m 700 /var/lib/gatekeeper \
    && git config --system safe.directory /repo
# The cache is in /tmp, so that the image also works under `--user` with any id.
ENV PATH=/opt/python/bin:/usr/local/bin:/usr/bin:/bin \
    XDG_CACHE_HOME=/tmp/cache \
    GATEKEEPER_DATA=/var/lib/gatekeeper
USER 10001
WORKDIR /repo
EXPOSE 8000
ENTRYPOINT ["tini", "--", "gatekeeper"]
CMD ["--help"]
