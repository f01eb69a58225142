ARG PYTHON_IMAGE=python:3.13.15-slim-trixie

FROM ${PYTHON_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src
# The dependencies get a layer of their own, which an edit to the code does not rebuild.
# The lock overrides pyppeteer's pins, so pip is told what pyppeteer needs and must not ask it.
COPY pyproject.toml requirements.lock ./
RUN python -m venv /opt/mole \
    && python -c "import tomllib; p = tomllib.load(open('pyproject.toml', 'rb'))['project']; print(*p['dependencies'], *p['optional-dependencies']['mcp'], sep='\n')" > needed.txt \
    && /opt/mole/bin/pip install -q -c requirements.lock -r needed.txt appdirs importlib-metadata pyee tqdm urllib3 websockets \
    && /opt/mole/bin/pip install -q -c requirements.lock --no-deps pyppeteer
COPY . .
RUN /opt/mole/bin/pip install -q --no-deps .

FROM ${PYTHON_IMAGE} AS base
# A volume takes its owner from the folder that it is first mounted on.
RUN useradd --uid 10001 --create-home mole && install -d -o mole -m 755 /home/mole /run/mole
# The official image has no bytecode, by its Dockerfile, and the user `mole` could save none. Each start
# of a command or a health check would compile the standard library again.
RUN python -m compileall -q -x /test "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
ENV PATH=/opt/mole/bin:$PATH
WORKDIR /home/mole
CMD ["mole", "run"]

FROM base AS plain
COPY --from=build /opt/mole /opt/mole
USER 10001

# Last, so that it is the default. Not from `plain`, or each edit to the code would install Chromium again.
FROM base AS browser
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        chromium fonts-liberation fonts-noto-core fonts-noto-color-emoji fonts-wqy-microhei iproute2 tini \
    && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY deploy/confine.sh /opt/confine/mole
# A checkout on Windows may have given it CRLF, and no mode.
RUN sed -i 's/\r$//' /opt/confine/mole && chmod 755 /opt/confine/mole
ENV PATH=/opt/confine:$PATH
COPY --from=build /opt/mole /opt/mole
USER 10001
