site_name: npbench
site_description: Which framework runs your NumPy code fastest, is its answer right, and how sure can you be?
strict: true
use_directory_urls: false # The pages then open from a folder too.
hooks: [scripts/site_hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # Its fonts would come from Google.
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

nav:
  - Start:
      - Overview: index.md
      - Tutorial: tutorial.md
      - glossary.md
  - How-to:
      - Measure your code:
          - your-own-function.md
          - port.md
          - fuzzing.md
          - running.md
          - float32.md
          - gpu.md
          - latency.md
          - energy.md
          - tracing.md
          - models.md
      - Show and share results:
          - figures.md
          - report.md
          - replay.md
          - server.md
          - importing.md
      - Catch regressions:
          - regressions.md
          - pull-requests.md
          - history.md
      - Run elsewhere:
          - containers.md
          - cluster.md
      - Extend npbench:
          - adding-a-benchmark.md
          - adding-a-framework.md
          - suites.md
      - from-npbench.md
  - Reference:
      - command-line.md
      - python-api.md
      - statuses.md
      - columns.md
      - benchmarks.md
      - functions.md
      - Frameworks:
          - frameworks/numba.md
          - frameworks/jax.md
          - frameworks/torch.md
          - frameworks/dace.md
          - frameworks/onnxruntime.md
          - frameworks/pythran.md
          - frameworks/cupy.md
          - frameworks/tensorflow.md
          - frameworks/iree.md
          - frameworks/cython.md
          - frameworks/dpnp-cupynumeric.md
          - Any array library: frameworks/array-module.md
      - manifests.md
      - database.md
      - cache.md
      - frameworks/builds.md
      - changelog.md
  - Method:
      - Timing and statistics: method.md
      - validation.md
      - compiler.md
      - roofline.md
      - performance.md
  - Contributing:
      - development.md
      - architecture.md
