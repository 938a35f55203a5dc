apiVersion: platform.example.com/v1
kind: Team
metadata:
  name: search
spec:
  size: large
