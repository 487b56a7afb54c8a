"""The XLG-Net paper's experiments, and the accuracy of `best`."""
