from django.db import migrations


def add_shelves(apps, schema_editor):
    for name in ("Fiction", "Science"):
        apps.get_model("loans", "Shelf").objects.create(name=name)


class Migration(migrations.Migration):
    dependencies = (("loans", "0001_initial"),)
    operations = (migrations.RunPython(add_shelves),)
