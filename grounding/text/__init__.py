"""What every detector needs of text: its language, sentences, words and claims."""
