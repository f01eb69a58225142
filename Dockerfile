ARG PYTHON_IMAGE=python:3.13.15-slim-trixie

FROM ${PYTHON_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src
# The dependencies get a layer of their own, which an edit to the code does not rebuild.
COPY pyproject.toml requirements.lock ./
RUN python -m venv /opt/mole \
    && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > needed.txt \
    && /opt/mole/bin/pip install -q -r needed.txt -c requirements.lock
COPY . .
RUN /opt/mole/bin/pip install -q --no-deps .

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --create-home mole
COPY --from=build /opt/mole /opt/mole
ENV PATH=/opt/mole/bin:$PATH
USER 10001
WORKDIR /home/mole
CMD ["mole", "run"]
