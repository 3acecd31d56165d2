FROM python:3.11-slim AS wheel
COPY . /src
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel /src

FROM python:3.11-slim
# For other languages: --build-arg EXTRAS=serve,multi --build-arg LANGUAGES="it de"
ARG EXTRAS=serve
ARG LANGUAGES=""
ENV SENSEINDEX_HOME=/home/senseindex/cache LANGUAGES=$LANGUAGES ORT_DISABLE_TELEMETRY=1
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    pip install --no-cache-dir "$(echo /wheel/*.whl)[$EXTRAS]" \
    && useradd --create-home --uid 10001 senseindex
USER 10001
WORKDIR /home/senseindex
RUN if [ -n "$LANGUAGES" ]; then senseindex download multi --lang "$LANGUAGES"; fi
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health', timeout=5)"]
CMD ["senseindex", "serve", "--host", "0.0.0.0"]
