# Build from the repository's root: docker build -f deploy/Dockerfile -t memoryhub .
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/memoryhub \
    && /opt/memoryhub/bin/pip install --no-cache-dir --constraint requirements.txt .

FROM python:3.11-slim
ENV PATH=/opt/memoryhub/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    MEMORYHUB_DATA_DIR=/data \
    MEMORYHUB_CACHE_DIR=/cache
COPY --from=build /opt/memoryhub /opt/memoryhub
RUN useradd --uid 10001 --create-home memoryhub && install -d -o memoryhub /data /cache
USER 10001
# The image carries the embedding model and the parser, so a container downloads nothing. The secrets made on the way must not stay.
RUN MEMORYHUB_DATA_DIR=/tmp/build memoryhub shell -v 0 -c \
    "from consolidation.distil.reading import Reader; Reader()('fetch')" \
    && rm -r /tmp/build /cache/downloads
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["memoryhub"]
CMD ["serve", "--host=0.0.0.0"]
