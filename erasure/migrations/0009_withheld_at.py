from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('erasure', '0008_imports'),
    ]

    operations = [
        migrations.AddField(
            model_name='erasure',
            name='withheld_at',
            field=models.DateTimeField(help_text='When the data left recall, if a hold then kept it.', null=True),
        ),
    ]
