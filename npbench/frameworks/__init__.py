"""One module per framework, imported only when a descriptor names its class."""
