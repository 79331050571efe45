apiVersion: v2
name: one
version: 1.0.0
