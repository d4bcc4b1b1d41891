"""Programs that `torch.export.save` wrote. Nothing here imports torch or unpickles."""
