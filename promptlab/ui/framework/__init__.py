"""What every part of the page uses: the state, the loop that answers a request, and markup."""
