# The image of the KRM function and of the Argo CD sidecar. From the project's root:
#   docker build -f hooks/Dockerfile -t ken .
FROM rust:1.95-bookworm AS build
WORKDIR /ken
COPY . .
RUN cargo build --release --locked -p ken-cli

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/*
COPY --from=build /ken/target/release/ken /usr/local/bin/ken
RUN ln -s ken /usr/local/bin/ken-krm
# Downloaded packages go below it.
ENV HOME=/tmp
USER 65534
ENTRYPOINT ["ken-krm"]
