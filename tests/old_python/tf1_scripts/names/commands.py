NAME = 'my own commands'
