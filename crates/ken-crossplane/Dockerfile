# From the repository's root: docker build --file crates/ken-crossplane/Dockerfile --tag function-ken-runtime .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package ken-crossplane

FROM debian:bookworm-slim
# git is for sources and dependencies in repositories, and tini collects the helpers that it leaves.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 2000 --user-group --create-home function
COPY --from=build /source/target/release/ken-crossplane /usr/local/bin/
# Relative source paths start here, as in function-kcl's image.
WORKDIR /
USER 2000:2000
EXPOSE 9443 8080
ENTRYPOINT ["tini", "--", "ken-crossplane"]
