"""Sharing one machine among visitors: access, limits, jobs, uploads and ZeroGPU. Nothing here knows of Gradio."""
