# Untested: no image has been built from this file.
#
#     docker build -t skep .
#     docker run -p 127.0.0.1:10000:10000 -p 127.0.0.1:10002:10002 -v skep:/var/lib/skep skep serve --allow-insecure
#
# In a container Skep listens on every address, so it starts only with logins and TLS, or with --allow-insecure.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release && install --strip target/release/skep /usr/local/bin/

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -r /var/lib/apt/lists \
    && useradd --system --home-dir /var/lib/skep skep && install -d -o skep -m 700 /var/lib/skep
COPY --from=build /usr/local/bin/skep /usr/local/bin/
USER skep
ENV SKEP_DATA_DIR=/var/lib/skep SKEP_HOST=0.0.0.0 SKEP_WEB_URL=http://localhost:10002
VOLUME /var/lib/skep
EXPOSE 10000 10002
ENTRYPOINT ["skep"]
CMD ["serve"]
