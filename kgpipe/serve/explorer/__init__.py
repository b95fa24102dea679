"""The local web page of `kgpipe explore`."""
