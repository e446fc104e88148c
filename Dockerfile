FROM python:3.11-slim

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && rm -r /src \
    && useradd --create-home wingward \
    && install -d -o wingward -m 700 /data

USER wingward
# The installed package is read-only, so compiled kernels and pretrained weights are kept with the data.
ENV WINGWARD_DATA_DIR=/data NUMBA_CACHE_DIR=/data/cache/numba HF_HOME=/data/cache/huggingface
VOLUME /data
ENTRYPOINT ["wingward"]
CMD ["serve", "--host", "0.0.0.0"]
