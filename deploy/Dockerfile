FROM python:3.11-slim
# Such as models,s3.
ARG EXTRAS=""
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements-dev.txt "/source${EXTRAS:+[$EXTRAS]}" \
    && useradd --create-home misspoke \
    && install --directory --owner misspoke /data
USER misspoke
ENV MISSPOKE_HOME=/data HF_HOME=/data/huggingface
VOLUME /data
EXPOSE 8000
CMD ["misspoke", "serve", "--host", "0.0.0.0"]
