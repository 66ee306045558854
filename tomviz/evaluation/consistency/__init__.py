"""Is a theory of mind consistent? Any method on NegotiationToM and FANToM, beside the paper."""
