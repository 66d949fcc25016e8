from django.urls import path

from instructions.gate import pages

app_name = "instructions"
urlpatterns = [
    path("gate/", pages.gate, name="gate"),
    path("gate/<int:pk>/", pages.gate_run, name="gate_run"),
]
