"""Every feature through every interface, beside a peer or a floor."""
