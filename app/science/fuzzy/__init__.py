"""Identify a bird from vague observations, after Osadchyi, Yeremeev and Matsyura (2017)."""
