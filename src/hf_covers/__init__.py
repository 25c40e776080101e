from .models import arranger
