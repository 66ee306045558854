"""The tables of Jafari et al., with our results among theirs."""
