"""Live collision alerts: rules, history, statistics, and the messages that leave the site."""
