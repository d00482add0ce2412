"""Tests of the S3 sink. Every address in them is on loopback."""
