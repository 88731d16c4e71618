"""`scan-probe replay`: what a guard would have made of past calls. The guard runs; the calls and the CLI do not."""
