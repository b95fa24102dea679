# One image serves as Dataflow's worker container and as its Flex Template launcher. See docs/dataflow.md.
#   docker build --target gpu .
#   docker build --target cpu .

FROM apache/beam_python3.11_sdk:2.78.0 AS beam
FROM gcr.io/dataflow-templates-base/python311-template-launcher-base:20261026-rc00 AS launcher

FROM python:3.11.14-slim-bookworm AS base
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher
COPY deploy/requirements.txt /opt/kgpipe/requirements.txt
RUN pip install --no-cache-dir --no-deps -r /opt/kgpipe/requirements.txt
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/opt/kgpipe/flex_template.py \
    HF_HOME=/opt/kgpipe/hub \
    RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1
# Dataflow sets another entry point when it uses the image as a launcher.
ENTRYPOINT ["/opt/apache/beam/boot"]

# A stage of its own, so that a change to the code leaves the large PyTorch layers cached.
FROM base AS package
WORKDIR /src
COPY . .
# The bundled models come with the package, and must be whole. The base encoder of `accurate` and
# the encoder of concept mode go to HF_HOME.
RUN pip install --no-cache-dir --no-deps --prefix=/package . \
    && python -c "from kgpipe import Extractor; Extractor('fast', 'cpu', relations='news'); Extractor('accurate', 'cpu')" \
    && python -c "from kgpipe.link.concepts.encoder import check_encoder; check_encoder()"
COPY deploy/flex_template.py /opt/kgpipe/flex_template.py

FROM base AS cpu
RUN pip install --no-cache-dir torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
COPY --from=package /package /usr/local
COPY --from=package /opt/kgpipe /opt/kgpipe
RUN pip check

FROM base AS gpu
# This build brings its CUDA libraries, and runs on older drivers than a CUDA 13 build would.
RUN pip install --no-cache-dir torch==2.13.0 --index-url https://download.pytorch.org/whl/cu126
COPY --from=package /package /usr/local
COPY --from=package /opt/kgpipe /opt/kgpipe
RUN pip check
# Dataflow mounts the driver there. The image has no C compiler, so PyTorch must keep to its built-in kernels.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    TORCH_DISABLE_NATIVE_JIT=1
