import os

import django

from scripts.generate import generated_files

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
django.setup()
for path, text in generated_files().items():
    path.write_text(text, encoding="utf-8")
