# From the top of the checkout:
#   docker build -f docker/Dockerfile --target runtime -t hteflow .
#   docker build -f docker/Dockerfile --target slurm-demo -t hteflow-slurm .

FROM debian:12-slim AS build
COPY . /src
RUN /src/scripts/package deb

FROM debian:12-slim AS runtime
COPY --from=build /src/build/packages/*.deb /tmp/
COPY workflows /usr/share/hteflow/workflows
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates /tmp/hteflow_*.deb \
 && rm -rf /var/lib/apt/lists/* /tmp/hteflow_*.deb \
 && useradd --create-home hteflow
USER hteflow
WORKDIR /home/hteflow
ENTRYPOINT ["hteflow"]
CMD ["submit", "/usr/share/hteflow/workflows/refractory.yaml", "--dir", "refractory", "--wait"]

FROM runtime AS slurm-demo
USER root
RUN apt-get update \
 && apt-get install -y --no-install-recommends munge slurmctld slurmd slurm-client \
 && rm -rf /var/lib/apt/lists/*
COPY tests/tools/slurm-sandbox docker/slurm-demo /usr/local/bin/
USER hteflow
ENTRYPOINT ["slurm-demo"]
CMD []
