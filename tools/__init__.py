"""Generate the documents that follow from the model of the scan."""
