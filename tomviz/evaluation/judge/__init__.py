"""Jafari et al.'s steering experiment: is a steered reply nearer the human's than a plain one?"""
