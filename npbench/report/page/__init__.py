"""The HTML report. Python computes and words every number; the page's scripts only sort, hide and draw."""
