"""Knowledge distillation from a large model into a small one."""
