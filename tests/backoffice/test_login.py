import pytest
from django.test import Client

from backoffice.throttle import LOGINS, LOGINS_TO_A_NAME
from tests.cast import PASSWORD


@pytest.fixture(autouse=True)
def team(login):
    login("ana"), login("ben")


def browser(forwarded="", peer="127.0.0.1"):
    return Client(REMOTE_ADDR=peer, headers={"X-Forwarded-For": forwarded} if forwarded else {})


def gets_in(client, name="ana", password=PASSWORD):
    reply = client.post("/admin/login/", {"username": name, "password": password})
    client.post("/admin/logout/")
    return reply.status_code == 302


def guess(client, name="ana", times=LOGINS.failures):
    for _ in range(times):
        assert not gets_in(client, name, "a guess")


@pytest.mark.parametrize("proxy", ["127.0.0.1", "172.18.0.1", "::1"])
def test_behind_a_proxy_only_the_guesser_is_held_back(proxy):
    guess(guesser := browser("8.8.8.8", proxy))
    assert "Too many" in guesser.post("/admin/login/", {"username": "ana", "password": "x"}).text
    assert not gets_in(guesser)
    assert gets_in(browser("8.8.4.4", proxy))
    assert gets_in(browser("8.8.8.8", proxy), "ben")


def test_a_browser_that_has_logged_in_before_cannot_be_locked_out_by_others():
    own = browser()
    assert gets_in(own)
    guess(browser())
    for number in range(LOGINS_TO_A_NAME.failures):
        guess(browser(f"8.8.8.{number}"), times=1)
    assert not gets_in(browser("8.8.4.4"))
    assert gets_in(own)


def test_such_a_browser_has_ten_tries_too_and_no_favour_under_another_name():
    own = browser("8.8.8.8")
    assert gets_in(own)
    guess(own)
    assert not gets_in(own)
    guess(browser("8.8.8.8"), "ben")
    assert not gets_in(own, "ben")


@pytest.mark.parametrize(
    ("forwarded", "peer"),
    [("9.9.9.{}", "8.8.8.8"), ("9.9.9.{}, 8.8.8.8", "127.0.0.1"), ("nobody-{}", "127.0.0.1")],
)
def test_an_address_that_the_client_wrote_itself_buys_no_more_tries(forwarded, peer):
    for number in range(LOGINS.failures):
        guess(browser(forwarded.format(number), peer), times=1)
    assert not gets_in(browser(forwarded.format(99), peer))
