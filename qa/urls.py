from django.urls import path

from qa.pages import calls, draw, my_labels, review, voids

app_name = "qa"
urlpatterns = [
    path("review/", review.review, name="review"),
    path("review/draw/", draw.draw_page, name="draw"),
    path("review/mine/", my_labels.my_labels, name="my_labels"),
    path("review/void/", voids.void_page, name="void"),
    path("calls/<int:pk>/", calls.call_page, name="call"),
    path("calls/<int:pk>/documents/", calls.documents, name="documents"),
    path("calls/<int:pk>/turns/<int:index>/", calls.turn_page, name="turn"),
]
