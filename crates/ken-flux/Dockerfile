# From the repository's root: docker build --file crates/ken-flux/Dockerfile --tag IMAGE .
FROM rust:1.95-slim-trixie AS build
WORKDIR /ken
COPY . .
RUN cargo build --release --locked --package ken-flux

FROM debian:trixie-slim
# git fetches the dependencies that a kcl.mod names by repository, and tini reaps what git leaves.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /ken/target/release/ken-flux /usr/local/bin/ken-flux
USER 65534:65534
ENTRYPOINT ["tini", "--", "ken-flux"]
