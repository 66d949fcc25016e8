FROM python:3.11-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt /source \
    && useradd --create-home misspoke \
    && install --directory --owner misspoke /data
USER misspoke
ENV MISSPOKE_HOME=/data HF_HOME=/data/huggingface
VOLUME /data
EXPOSE 8000
CMD ["misspoke", "serve", "--host", "0.0.0.0"]
