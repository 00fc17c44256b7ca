"""Sharing one machine among visitors: limits, background jobs, uploads and ZeroGPU. Nothing here knows of Gradio."""
