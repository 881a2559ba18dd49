// Prints what the package mysql makes of d.items, on the port that is given.
const { promisify } = require('util')
const mysql = require('mysql')

const login = { host: '127.0.0.1', port: Number(process.argv[2]), user: 'native', password: process.env.MYSQL_PWD, database: 'd' }
const show = (...values) => console.log(JSON.stringify(values))
const caller = (db) => (method, ...args) => promisify(db[method]).apply(db, args)

async function main () {
  for (const options of [{}, { charset: 'utf8mb4', supportBigNumbers: true, dateStrings: true }]) {
    const call = caller(mysql.createConnection({ ...login, ...options }))
    await call('beginTransaction')
    show('rows', await call('query', 'SELECT * FROM items'))
    show('arguments', await call('query', 'SELECT ?? FROM items WHERE western = ? AND raw = ? AND id IN (?)', ['prénom', 'café', Buffer.from([0, 0xe9, 0xff]), [1, 3]]))
    show('commit', (await call('commit')).serverStatus & 3)
    show('columns', (await call('query', 'DESCRIBE items')).map((column) => column.Field))
    show('statistics', (await call('statistics')).uptime > 0)
    show('error', await call('query', 'SELECT * FROM nosuch').catch((error) => error.code))
    await call('changeUser', login)
    show('view', await call('query', 'SELECT * FROM greeting'))
    await call('end')
  }
  for (const wrong of [{ password: 'wrong' }, { password: '' }]) {
    show('refused', await caller(mysql.createConnection({ ...login, ...wrong }))('connect').catch((error) => error.code))
  }
}

main()
