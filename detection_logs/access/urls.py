from django.urls import path

from detection_logs.access import single_sign_on

app_name = "sso"
urlpatterns = [
    path("sso/", single_sign_on.begin, name="begin"),
    path("sso/finish/", single_sign_on.finish, name="finish"),
]
