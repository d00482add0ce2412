# From the top of a checkout: docker build -t culvert -f scripts/packaging/Dockerfile .
FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/setup scripts/conda_install.py scripts/
COPY scripts/pins scripts/pins
RUN scripts/setup build
COPY . .
RUN make -j"$(nproc)" install PREFIX=/opt/culvert

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /nonexistent culvert \
    && install -d -o culvert /var/lib/culvert
COPY --from=build /opt/culvert /opt/culvert
ENV PATH=/opt/culvert/bin:$PATH CONNECT_REST_PORT=8083
USER 10001
WORKDIR /var/lib/culvert
EXPOSE 8083
CMD ["connect-distributed.sh"]
